// Requests go to where the description came from, which may be under a proxy's prefix.
const root = new URL("..", location.href).href;
fetch(`${root}openapi.json`)
  .then((response) => response.json())
  .then((description) => {
    const spec = { ...description, servers: [{ url: root.slice(0, -1) }] };
    SwaggerUIBundle({ spec, dom_id: "#reference", validatorUrl: null, tryItOutEnabled: true });
  });
