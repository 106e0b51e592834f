"""What the figures say, in the form that pages, commands and exports show."""
