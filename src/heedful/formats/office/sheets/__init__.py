"""SpreadsheetML, and what formulas need of any spreadsheet."""
