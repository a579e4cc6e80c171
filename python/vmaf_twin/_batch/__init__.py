"""`vmaf-batch`: a list of jobs, on this machine or on a Ray cluster."""
