from caltech_eval.cli import main

main()
