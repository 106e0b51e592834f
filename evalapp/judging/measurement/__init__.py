"""Running one metric on one text, and recording all that the judge says."""
