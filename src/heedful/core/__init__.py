"""What every other level shares: errors, records, files, threads, languages, results and the spec."""
