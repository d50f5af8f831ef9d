from qmd.launcher import main

main()
