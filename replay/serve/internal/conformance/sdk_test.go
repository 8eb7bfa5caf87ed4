package conformance

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"

	"github.com/reenact/reenact/transcript"
	"github.com/reenact/reenact/transcript/wire"
)

type calls = []transcript.Call

// readers have each API's SDK fetch one turn, and return the calls that it found.
var readers = map[wire.API]func(ctx context.Context, base string, client *http.Client, stream bool) (calls, error){
	wire.OpenAIChat: readChat, wire.OpenAIResponses: readResponses, wire.Anthropic: readAnthropic, wire.Gemini: readGemini,
}

func openAI(base string, client *http.Client) openai.Client {
	return openai.NewClient(option.WithBaseURL(base+"/v1"), option.WithAPIKey("test"), option.WithHTTPClient(client))
}

func readChat(ctx context.Context, base string, client *http.Client, stream bool) (found calls, err error) {
	sdk := openAI(base, client)
	var whole openai.ChatCompletionAccumulator
	completion := &whole.ChatCompletion
	if stream {
		chunks := sdk.Chat.Completions.NewStreaming(ctx, openai.ChatCompletionNewParams{})
		defer chunks.Close()
		for chunks.Next() {
			chunk := chunks.Current()
			chunk.ID = "one" // some providers vary it, which the accumulator refuses
			whole.AddChunk(chunk)
		}
		err = chunks.Err()
	} else if completion, err = sdk.Chat.Completions.New(ctx, openai.ChatCompletionNewParams{}); err != nil {
		return nil, err
	}
	for _, choice := range completion.Choices {
		for _, c := range choice.Message.ToolCalls {
			found = append(found, transcript.Call{Tool: c.Function.Name + c.Custom.Name, Args: c.Function.Arguments + c.Custom.Input})
		}
	}
	return found, err
}

func readResponses(ctx context.Context, base string, client *http.Client, stream bool) (found calls, err error) {
	sdk, response := openAI(base, client), &responses.Response{}
	if stream {
		events := sdk.Responses.NewStreaming(ctx, responses.ResponseNewParams{})
		defer events.Close()
		for events.Next() {
			if e := events.Current(); e.Type == "response.output_item.done" {
				response.Output = append(response.Output, e.Item)
			}
		}
		err = events.Err()
	} else if response, err = sdk.Responses.New(ctx, responses.ResponseNewParams{}); err != nil {
		return nil, err
	}
	for _, item := range response.Output {
		switch c := item.AsAny().(type) {
		case responses.ResponseFunctionToolCall:
			found = append(found, transcript.Call{Tool: c.Name, Args: c.Arguments})
		case responses.ResponseCustomToolCall:
			found = append(found, transcript.Call{Tool: c.Name, Args: c.Input})
		case responses.ResponseToolSearchCall:
			if c.Execution == "client" {
				found = append(found, transcript.Call{Tool: "tool_search", Args: c.JSON.Arguments.Raw()})
			}
		}
	}
	return found, err
}

func readAnthropic(ctx context.Context, base string, client *http.Client, stream bool) (found calls, err error) {
	sdk := anthropic.NewClient(anthropicoption.WithBaseURL(base), anthropicoption.WithAPIKey("test"), anthropicoption.WithHTTPClient(client))
	params, message := anthropic.BetaMessageNewParams{Model: "m", MaxTokens: 1}, &anthropic.BetaMessage{}
	if stream {
		events := sdk.Beta.Messages.NewStreaming(ctx, params)
		defer events.Close()
		for events.Next() {
			if err := message.Accumulate(events.Current()); err != nil {
				return nil, err
			}
		}
		err = events.Err()
	} else if message, err = sdk.Beta.Messages.New(ctx, params); err != nil {
		return nil, err
	}
	for _, block := range message.Content {
		if block.Type == "tool_use" {
			found = append(found, transcript.Call{Tool: block.Name, Args: string(block.Input)})
		}
	}
	return found, err
}

func readGemini(ctx context.Context, base string, client *http.Client, stream bool) (found calls, _ error) {
	sdk := must(genai.NewClient(ctx, &genai.ClientConfig{APIKey: "test", Backend: genai.BackendGeminiAPI, HTTPClient: client, HTTPOptions: genai.HTTPOptions{BaseURL: base}}))
	chunks := func(yield func(*genai.GenerateContentResponse, error) bool) {
		yield(sdk.Models.GenerateContent(ctx, "m", genai.Text("."), nil))
	}
	if stream {
		chunks = sdk.Models.GenerateContentStream(ctx, "m", genai.Text("."), nil)
	}
	for chunk, err := range chunks {
		if err != nil {
			return nil, err
		}
		for _, c := range chunk.FunctionCalls() {
			found = append(found, transcript.Call{Tool: c.Name, Args: string(must(json.Marshal(c.Args)))})
		}
	}
	return found, nil
}
