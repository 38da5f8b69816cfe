# Each check is named by its result and its value, as soda-core 3.5.6 gives them.
variables:
  LEAST: "150"
  WHERE: DE
  THEN: "2024-01-10T00:00:00+00:00"

filter people [german]:
  where: country = '${WHERE}'

configurations for people:
  missing values for email: [n/a]

checks for people:
  - row_count > ${LEAST}: {name: passed 200}
  - row_count between (200 and 300]: {name: failed 200 open bound}
  - row_count not between 200 and 300: {name: failed 200 not between}
  - row_count != 200: {name: failed 200 unequal}
  - row_count: {name: warning 200 zones, warn: when not between 1 and 100, fail: when not between 0 and 1000}
  - row_count same as regions: {name: failed 195}
  - missing_count(email) = 0: {name: failed 10}
  - missing_percent(email) <= 5%: {name: passed 5}
  - missing_count(price) = 0: {name: failed 3 regex, missing regex: "^[a-z]$"}
  - missing_percent(age) < 2: {name: failed 2 of the filtered rows, filter: country = 'FR' and id < 100}
  - invalid_count(email) = 0: {name: failed 2 format, valid format: email}
  - invalid_count(age) = 0: {name: failed 55, valid min: 0, valid max: 150}
  - invalid_count(country) = 0: {name: failed 100, invalid values: [FR]}
  - invalid_count(price) = 0: {name: failed 101, valid format: decimal point, valid max: 100, missing values: [x, "4.5"], filter: id <> 0}
  - invalid_count(day) = 0: {name: failed 2 date, valid format: date iso 8601}
  - invalid_percent(price) < 1: {name: failed 1.5, valid min length: 2}
  - invalid_count(country) < 1: {name: passed 0 length, valid length: 2}
  - valid_count(age) > 0: {name: passed 192, valid min: 0}
  - duplicate_count(card) = 0: {name: failed 1}
  - duplicate_percent(card) < 1%: {name: passed 0.5}
  - duplicate_count(card, country) = 0: {name: failed 2 pairs}
  - min(age) >= 0: {name: failed -1}
  - min(age) > 0: {name: passed 9, missing values: [-1]}
  - sum(region) = 698: {name: passed 698}
  - max(price) < 100: {name: failed 200.5, valid format: decimal point}
  - avg("Odd Name") = 100.5: {name: passed 100.5}
  - avg_length(country) = 2: {name: passed 2}
  - max_length(email) < 10: {name: failed 16}
  - percentile(id, 0.9) > 100: {name: passed 180}
  - var_pop(id) > 0: {name: passed 3333.25}
  - values in (region) must exist in regions (id): {name: failed 33}
  - values in (id) must not exist in banned (id): {name: failed 1 banned}
  - spread < 100: {name: failed 199, spread expression: max(id) - min(id)}
  - regions_used = 6: {name: passed 6, regions_used query: SELECT count(DISTINCT region) FROM people}
  - failed rows: {name: failed 5, fail condition: age < 0}
  - failed rows: {name: warning 5, fail query: SELECT * FROM people WHERE age < 0, warn: when > 2, fail: when > 10}
  - freshness(seen_at, THEN) < 17h: {name: passed}
  - freshness(seen_at, THEN) < 15h59m: {name: failed}
  - schema: {name: passed - columns, fail: {when wrong column type: {country: varchar}, when wrong column index: {id: 0}}}
  - schema: {name: warning - forbidden, warn: {when forbidden column present: ["%mail"]}}
  - schema: {name: passed - text, fail: {when wrong column type: {country: text}}}

checks for people [german]:
  - row_count = 100: {name: passed 100}
  - duplicate_count(card) = 0: {name: failed 1 in the partition}
  - values in (region) must exist in regions (id): {name: passed 0 in the partition}
  - total = 10100: {name: passed 10100, total expression: sum(id)}

checks:
  - failed rows: {name: failed 1 without a table, fail query: SELECT * FROM banned}

for each dataset T:
  datasets: ["%n%", exclude banned]
  checks:
    - row_count = 5: {name: passed 5 of each}
