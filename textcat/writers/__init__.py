"""Writing tables that open in a spreadsheet, a row at a time. Text never becomes a formula."""
