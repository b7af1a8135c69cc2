"""``python -m spanwise``, which is how ``torchrun`` and ``accelerate launch`` start the command."""

from spanwise.cli import main

if __name__ == "__main__":
    main()
