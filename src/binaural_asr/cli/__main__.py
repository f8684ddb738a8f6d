"""`python -m binaural_asr.cli` is the `binaural-asr` command."""

from binaural_asr.cli.main import main

if __name__ == "__main__":
    main()
