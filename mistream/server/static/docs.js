// Shows the OpenAPI document. Without `validatorUrl: null`, Swagger UI may send its address to a public validator.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#api", validatorUrl: null });
