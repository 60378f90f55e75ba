"""What facts are about: people and things, attributes, a project's own topics, and procedures.

Start with `entities.attach`, `attributes.attributes_of` and `topics.closeness`.
"""
