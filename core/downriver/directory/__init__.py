"""An index of datasets, jobs and consumers, by which lists and search stay fast at any size.

It holds no facts of its own. Triggers note what has changed, and a worker brings it up to date.
"""
