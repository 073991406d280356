print("The script has run.")
