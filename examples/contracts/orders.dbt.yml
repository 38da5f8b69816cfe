sources:
  - name: shop
    tables:
      - name: customers
      - name: orders
        config:
          loaded_at_field: created_at
          freshness:
            warn_after: {count: 1, period: hour}
            error_after: {count: 6, period: hour}
        columns:
          - {name: id, data_tests: [not_null, unique]}
          - name: customer_id
            data_tests:
              - relationships:
                  arguments: {to: "source('shop', 'customers')", field: id}
