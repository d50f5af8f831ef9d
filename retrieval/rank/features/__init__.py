"""The features. Every file here is loaded, and each decorated function gives a candidate a value of about 0 to 1."""
