"""Writing everything held on a subject as one JSON document, and loading such a document.

Start with `write.export_subject`, then `load.load_export`.
"""
