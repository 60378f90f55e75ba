"""What an operator or an application changes by hand: memories, entities and reviews.

Start with `editing`.
"""
