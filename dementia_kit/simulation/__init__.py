"""Raw UDS and SMC files with known truth."""
