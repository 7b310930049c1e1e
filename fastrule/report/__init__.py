"""Tables and figures from DataFrames of runs."""
