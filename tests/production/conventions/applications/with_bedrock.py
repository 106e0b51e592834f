"""A knowledge base of Bedrock, under OpenInference's instrumentation."""

import shop
from openinference.instrumentation import using_session
from openinference.instrumentation.bedrock import BedrockInstrumentor
from phoenix.otel import register

provider = register(
    endpoint=f"{shop.EVALAPP_URL}/v1/traces",
    protocol="http/protobuf",
    project_name="bedrock",
    api_key=shop.TOKEN,
    batch=True,
)
BedrockInstrumentor().instrument(tracer_provider=provider)
with using_session("s1"):
    shop.retrieve_and_generate()
    with provider.get_tracer("shop").start_as_current_span("POST /ask"):
        shop.retrieve_and_generate("And for a team?", sessionId="bedrock-1")
list(shop.retrieve_and_generate(method="retrieve_and_generate_stream")["stream"])
shop.retrieve_and_generate("Cite nothing.")
shop.knowledge_base().retrieve(knowledgeBaseId="SHOP000001", retrievalQuery={"text": shop.QUESTION})
