// Starts Swagger UI on the API's OpenAPI document.

const main = document.querySelector("main");

SwaggerUIBundle({
  domNode: main,
  url: main.dataset.document,
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null, // by default, a service on the internet
});
