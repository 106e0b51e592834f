"""A module for each subject, with its routes and the schemas of their requests and replies.

The paths of a `dataset_router` lie under /datasets/{dataset_id}, and its routes get that dataset as
`request.dataset`.
"""
