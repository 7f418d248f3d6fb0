"""Forecasts of diagnosis, test scores and MRI measures from a table of visits."""
