"""Adding columns to a sheet of an existing xlsx workbook, and changing nothing else."""
