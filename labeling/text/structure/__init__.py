"""What the sentences, lead-ins and tables of a parsed text say, for drafting claims."""
