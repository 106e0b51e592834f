"""Questions that a judge drafts from documents, for a team that has no dataset yet."""
