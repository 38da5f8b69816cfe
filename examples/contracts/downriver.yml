sources:
  warehouse:
    url: ${DOWNRIVER_SOURCE_URL}
contracts:
  - "*.odcs.yaml"
  - {files: orders.soda.yml, schema: shop, schedule: "*/15 * * * *"}
slas:
  - name: orders
    table: shop.orders
    checks:
      - {type: freshness, column: created_at, max_age_hours: 6}
      - {type: row_count, min_rows: 1000}
      - {type: null_percentage, column: amount, max_null_pct: 0.01}
reconciliations:
  - name: orders_copy
    table: shop.orders_copy
    origin: {source: warehouse, table: shop.orders}
    key: [id]
    columns: [amount, status]
    time_column: created_at
    ignore_newer_than: 15m
