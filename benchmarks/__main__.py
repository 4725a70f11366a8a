"""Every speed benchmark, one after another, as Markdown: python -m benchmarks LFW WORK."""

import argparse
import subprocess
import sys


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", help="a folder of LFW's person folders")
    parser.add_argument("work", help="a folder in which to keep the large galleries")
    parser.add_argument("--million", action="store_true", help="1,000,000 people too; takes 10 GB")
    given = parser.parse_args()
    sizes = ["1", "1000", "10000", "100000", *["1000000"] * given.million]
    names = ("photos", "importing", "video", "streams", "service", "features")
    runs = {name: [given.lfw] for name in names}
    for name, arguments in (runs | {"scale": [given.work, "--people", *sizes]}).items():
        print(f"\n## {name}\n", flush=True)
        # A process each, so that none inherits another's thread pools or memory.
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)


if __name__ == "__main__":
    main()
