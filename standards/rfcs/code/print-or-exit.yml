id: print-or-exit
language: python
message: prints or exits
rule:
  any:
    - pattern: print($$$)
    - pattern: click.echo($$$)
    - pattern: sys.exit($$$)
