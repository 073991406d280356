raise ValueError("The data is not where it should be.")
