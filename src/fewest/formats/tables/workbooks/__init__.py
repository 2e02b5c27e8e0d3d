"""Excel workbooks: read with openpyxl, and written as XML so that an edit loses nothing."""
