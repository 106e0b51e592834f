"""What each import did to stored rows, so that it can be taken back.

An import writes a `JournalEntry` in the same transaction as the change to its row. The entry holds
two sorts of thing:

- Aspects, of which a row has one value at a time, such as its reference or one of its tags. The
  import has *changed* an aspect, or *confirmed* the value that it had.
- Records, which pile up, such as labels and scores. The import has *added* a record, or *repeated*
  one that the row had.

Taking an import back restores what it changed and deletes what it added. Where a later import has
given the same aspect or record, that import *inherits* it instead, and takes it back in its turn.
So imports can be undone in any order.
"""
