"""`python -m shopsift`."""

from shopsift.cli import main

if __name__ == "__main__":
    main()
