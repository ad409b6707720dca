# One program for each layer, from the folder of its name.
unit_suites = {
}

foreach name, suite : unit_suites
  test(
    'unit-' + name,
    executable('unit-' + name, suite['sources'], dependencies: [criterion, suite['needs']]),
    timeout: 300,
  )
endforeach
