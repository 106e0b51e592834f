"""The journal: what each import did to stored rows, so that the import can be taken back.

An import is *hidden* until it has stored everything, and is then *published*. It writes a
`JournalEntry` in the same transaction as each change to a stored row. An entry holds two sorts of
thing:

- Aspects, of which a row has one value at a time, such as its reference or one of its tags. The
  import has *changed* an aspect, or *confirmed* the value that the row already had.
- Records, which pile up, such as labels and scores. The import has *added* a record, or *repeated*
  one that the row already had.

Taking an import back restores the aspects that it changed and deletes the records that it added.
Where a later import has given the same aspect or record, that import is the *heir*: it inherits the
change, and takes the change back when it is itself undone. So imports can be undone in any order.

`recording` and `carrying` write entries. `taking_back` reads them: it calls `question_undo` for the
rows of each question, which calls `restoring` for each row, and it stores the result for many
questions at once. `all_or_nothing` takes back an import that fails.
"""
