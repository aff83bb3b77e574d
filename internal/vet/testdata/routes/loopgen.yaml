version: 1
name: routes
listeners:
  - name: public
    address: 0
    handlers:
      - codec: http1
      - type: Shared
      - type: Direct
      - type: Tables
        with:
          guarded: ["GET /orders/{id}", "PUT /orders/{id}"]
      - type: Indirect
      - type: Login
      - type: API
        routes:
          GET /orders/{id}: Get
          DELETE /orders/{orderID}: Delete
          GET /files/{path...}: Either
          GET /users/{user}/{$}: Either
          default: Other
  - name: internal
    address: 0
    handlers:
      - codec: http1
      - type: Shared
      - type: Internal
        routes:
          POST /jobs/{job}: Run
          GET /orgs/{org}/{job}: Run
          /teams/{team}:
            use: [Member]
            routes:
              POST /run/{job}: Run
