"""Writers that turn the catalogue's tables into files."""
