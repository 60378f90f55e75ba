"""The console's forms and list filters.

Start with `actions.refusals_on`, which shows a service's error on a form.
"""
