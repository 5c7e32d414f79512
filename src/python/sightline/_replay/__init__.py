"""`python -m sightline replay`: bags and cloud files through a Pipeline, here or on a cluster."""
