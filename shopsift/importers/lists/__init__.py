"""Imported tables and feeds as sources of their shops: their names, shops and versions."""
