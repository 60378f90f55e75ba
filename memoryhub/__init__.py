"""The Django project and its entry points: API, console, integrations and commands.

Start with `cli.main` for commands, and `urls.urlpatterns` for requests.
"""
