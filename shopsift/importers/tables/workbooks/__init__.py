"""Readers of workbooks, which give each sheet's rows with what their number formats add."""

from shopsift.importers.tables.workbooks.workbook import is_workbook, workbook_sheets, worksheets

__all__ = ["is_workbook", "workbook_sheets", "worksheets"]
