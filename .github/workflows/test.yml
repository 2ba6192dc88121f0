name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: make lint

  test:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        postgres: [15, 16, 17, 18]
    env:
      CHROMIUM: google-chrome
      PG_CONFIG: /usr/lib/postgresql/${{ matrix.postgres }}/bin/pg_config
    steps:
      - uses: actions/checkout@v4
      - name: Install PostgreSQL from its own packages
        run: |
          sudo /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y
          sudo apt-get install -y postgresql-server-dev-${{ matrix.postgres }}
      - run: make test COPT=-Werror
      - run: make test-packages
      - name: Install the Debian package
        run: make deb && sudo apt-get install -y ./*.deb && xform --version
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: output-${{ matrix.postgres }}
          path: |
            output_iso/
            results/
            tmp_check/log/
