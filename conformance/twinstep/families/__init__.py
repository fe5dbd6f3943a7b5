"""All that is particular to one family of programs. No package below this one knows any.

Engines name their family when they shake hands, and `registry` finds the `Family` for that name.
One that it does not know, such as a user's own game, gets the defaults of that class.
"""
