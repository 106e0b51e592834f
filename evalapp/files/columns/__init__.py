"""Works out what each column of a user's file means. `mapping` is the way in."""
