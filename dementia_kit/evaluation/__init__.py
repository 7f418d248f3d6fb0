"""Folds, metrics, bootstrap and calibration: arrays in, numbers out."""
