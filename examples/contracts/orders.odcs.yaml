apiVersion: v3.2.0
kind: DataContract
id: orders
version: 1.0.0
status: active
team:
  members:
    - {username: team-checkout, role: owner}
    - {username: team-finance, role: consumer}
servers:
  - {server: warehouse, type: postgres, host: localhost, port: 5432, database: warehouse, schema: shop}
schema:
  - name: orders
    properties:
      - {name: id, logicalType: integer, physicalType: bigint, primaryKey: true}
      - name: customer_id
        logicalType: integer
        required: true
        relationships: [{to: customers.id}]
      - name: amount
        logicalType: number
        physicalType: numeric(10,2)
        logicalTypeOptions: {exclusiveMinimum: 0}
        quality:
          - {metric: nullValues, unit: percent, mustBeLessThan: 1}
      - name: status
        logicalType: string
        enum: [{value: new}, {value: paid}, {value: shipped}]
      - {name: created_at, logicalType: timestamp, required: true}
    quality:
      - {metric: rowCount, mustBeGreaterThan: 100}
      - name: no order from the future
        type: sql
        query: SELECT count(*) FROM {object} WHERE created_at > now()
        mustBe: 0
slaProperties:
  - {property: latency, value: 6, unit: h, element: orders.created_at}
