"""``python -m spanwise.jieba``."""

from spanwise.cli.jieba import main

if __name__ == "__main__":
    main()
