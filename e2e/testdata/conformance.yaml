# The tools, resources and prompts that @modelcontextprotocol/conformance asks a server for, by name.
x-blocks:
  - &image { type: image, mimeType: image/png, data: AAAA }
  - &note { type: resource, resource: { uri: "test://note", mimeType: text/plain, text: A note. } }
tools:
  test_simple_text: { response: Some text. }
  test_image_content: { content: [*image] }
  test_audio_content: { content: [{ type: audio, mimeType: audio/wav, data: AAAA }] }
  test_embedded_resource: { content: [*note] }
  test_multiple_content_types: { content: [{ type: text, text: Three kinds. }, *image, *note] }
  test_error_handling: { is_error: true, response: It went wrong. }
  json_schema_2020_12_tool:
    validate: true
    input_schema:
      $schema: https://json-schema.org/draft/2020-12/schema
      type: object
      $defs:
        address: { type: object, properties: { city: { type: string } } }
      properties:
        address: { $ref: "#/$defs/address" }
      additionalProperties: false
    response: ok
resources:
  test://static-text: { description: Text., response: Some text. }
  test://static-binary: { description: Bytes., contents: [{ mimeType: image/png, blob: AAAA }] }
  test://template/{id}/data: { description: By id., response: { id: "{{params.id}}" } }
prompts:
  test_simple_prompt: { description: Plain., response: Say hello. }
  test_prompt_with_arguments:
    description: With arguments.
    arguments: [{ name: arg1, required: true }, { name: arg2, required: true }]
    response: Compare {{params.arg1}} with {{params.arg2}}.
  test_prompt_with_embedded_resource: { description: With a resource., messages: [{ role: user, content: *note }] }
  test_prompt_with_image: { description: With an image., messages: [{ role: user, content: *image }] }
