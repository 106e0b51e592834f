#!/usr/bin/env python
from evalapp.cli import main

if __name__ == "__main__":
    main()
