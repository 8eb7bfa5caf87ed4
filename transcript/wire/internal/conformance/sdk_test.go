package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"

	"github.com/reenact/reenact/transcript/wire"
)

// reading is what a client makes of a response.
type reading struct {
	Text  string
	Calls []call
}

type call struct{ ID, Tool, Args string }

// server answers every request on loopback with one body.
type server struct {
	*httptest.Server
	answers  chan answer
	requests chan []byte
}

type answer struct {
	status      int
	contentType string
	body        []byte
}

func newServer(t *testing.T) *server {
	s := &server{answers: make(chan answer, 1), requests: make(chan []byte, 1)}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		s.requests <- request
		a := <-s.answers
		w.Header().Set("Content-Type", a.contentType)
		w.WriteHeader(a.status)
		_, _ = w.Write(a.body)
	}))
	t.Cleanup(s.Close)
	return s
}

// exchange answers the one request that send makes, and returns its body.
func (s *server) exchange(a answer, send func()) []byte {
	s.answers <- a
	send()
	select {
	case request := <-s.requests:
		return request
	default:
		<-s.answers
		return nil
	}
}

// read has an API's SDK fetch and assemble an answer. Calling echo then has the
// SDK send the turn back as history, and returns that request.
func (s *server) read(ctx context.Context, e wire.Endpoint, a answer) (got reading, echo func() []byte, err error) {
	read := map[wire.API]func(context.Context, bool) (reading, func(), error){
		wire.OpenAIChat: s.readChat, wire.OpenAIResponses: s.readResponses, wire.Anthropic: s.readAnthropic, wire.Gemini: s.readGemini,
	}[e.API]
	var resend func()
	s.exchange(a, func() { got, resend, err = read(ctx, e.Stream) })
	refusal := answer{http.StatusBadRequest, "application/json", wire.RenderError(e.API, http.StatusBadRequest, "enough")}
	return got, func() []byte { return s.exchange(refusal, resend) }, err
}

func (s *server) openAI() openai.Client {
	return openai.NewClient(option.WithBaseURL(s.URL+"/v1"), option.WithAPIKey("test"), option.WithMaxRetries(0), option.WithHTTPClient(s.Client()))
}

func (s *server) anthropic() anthropic.Client {
	return anthropic.NewClient(anthropicoption.WithBaseURL(s.URL), anthropicoption.WithAPIKey("test"), anthropicoption.WithMaxRetries(0), anthropicoption.WithHTTPClient(s.Client()))
}

func (s *server) gemini(ctx context.Context) (*genai.Client, error) {
	return genai.NewClient(ctx, &genai.ClientConfig{APIKey: "test", Backend: genai.BackendGeminiAPI, HTTPClient: s.Client(), HTTPOptions: genai.HTTPOptions{BaseURL: s.URL}})
}

func (s *server) readChat(ctx context.Context, stream bool) (got reading, resend func(), err error) {
	client := s.openAI()
	params := openai.ChatCompletionNewParams{Model: "m", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("hi")}}
	var completion *openai.ChatCompletion
	if stream {
		var acc openai.ChatCompletionAccumulator
		chunks := client.Chat.Completions.NewStreaming(ctx, params)
		defer chunks.Close()
		for chunks.Next() {
			// The accumulator refuses a chunk whose id changes, which is no reason to leave its calls unchecked.
			chunk := chunks.Current()
			chunk.ID = "one"
			if !acc.AddChunk(chunk) {
				return got, nil, errors.New("the accumulator refused a chunk")
			}
		}
		completion, err = &acc.ChatCompletion, chunks.Err()
	} else {
		completion, err = client.Chat.Completions.New(ctx, params)
	}
	if err != nil {
		return got, nil, err
	}
	for _, choice := range completion.Choices {
		got.Text += choice.Message.Content + choice.Message.Refusal
		for _, c := range choice.Message.ToolCalls {
			got.Calls = append(got.Calls, call{c.ID, c.Function.Name + c.Custom.Name, c.Function.Arguments + c.Custom.Input})
		}
		params.Messages = append(params.Messages, choice.Message.ToParam())
	}
	return got, func() { _, _ = client.Chat.Completions.New(ctx, params) }, nil
}

func (s *server) readResponses(ctx context.Context, stream bool) (got reading, resend func(), err error) {
	client := s.openAI()
	params := responses.ResponseNewParams{Model: "m", Input: responses.ResponseNewParamsInputUnion{OfString: openai.String("hi")}}
	var response responses.Response
	if stream {
		events := client.Responses.NewStreaming(ctx, params)
		defer events.Close()
		for events.Next() {
			if e := events.Current(); e.Type == "response.output_item.done" {
				response.Output = append(response.Output, e.Item)
			}
		}
		err = events.Err()
	} else if whole, failure := client.Responses.New(ctx, params); failure == nil {
		response = *whole
	} else {
		err = failure
	}
	got.Text = response.OutputText()
	params.Input = responses.ResponseNewParamsInputUnion{}
	for _, item := range response.Output {
		switch c := item.AsAny().(type) {
		case responses.ResponseFunctionToolCall:
			got.Calls = append(got.Calls, call{c.CallID, c.Name, c.Arguments})
		case responses.ResponseCustomToolCall:
			got.Calls = append(got.Calls, call{c.CallID, c.Name, c.Input})
		case responses.ResponseToolSearchCall:
			if c.Execution == "client" {
				got.Calls = append(got.Calls, call{c.CallID, "tool_search", c.JSON.Arguments.Raw()})
			}
		}
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, param.Override[responses.ResponseInputItemUnionParam](json.RawMessage(item.RawJSON())))
	}
	return got, func() { _, _ = client.Responses.New(ctx, params) }, err
}

func (s *server) readAnthropic(ctx context.Context, stream bool) (got reading, resend func(), err error) {
	client := s.anthropic()
	params := anthropic.BetaMessageNewParams{Model: "m", MaxTokens: 100, Messages: []anthropic.BetaMessageParam{anthropic.NewBetaUserMessage(anthropic.NewBetaTextBlock("hi"))}}
	message := new(anthropic.BetaMessage)
	if stream {
		events := client.Beta.Messages.NewStreaming(ctx, params)
		defer events.Close()
		for events.Next() {
			if err := message.Accumulate(events.Current()); err != nil {
				return got, nil, err
			}
		}
		err = events.Err()
	} else {
		message, err = client.Beta.Messages.New(ctx, params)
	}
	if err != nil {
		return got, nil, err
	}
	for _, block := range message.Content {
		switch block.Type {
		case "text":
			got.Text += block.Text
		case "tool_use":
			got.Calls = append(got.Calls, call{block.ID, block.Name, string(block.Input)})
		}
	}
	return got, func() {
		params.Messages = append(params.Messages, message.ToParam())
		_, _ = client.Beta.Messages.New(ctx, params)
	}, nil
}

func (s *server) readGemini(ctx context.Context, stream bool) (got reading, resend func(), err error) {
	client, err := s.gemini(ctx)
	if err != nil {
		return got, nil, err
	}
	history := genai.Text("hi")
	chunks := func(yield func(*genai.GenerateContentResponse, error) bool) {
		yield(client.Models.GenerateContent(ctx, "m", history, nil))
	}
	if stream {
		chunks = client.Models.GenerateContentStream(ctx, "m", history, nil)
	}
	for chunk, err := range chunks {
		if err != nil {
			return got, nil, err
		}
		for _, candidate := range chunk.Candidates {
			if candidate.Content != nil {
				history = append(history, candidate.Content)
				got.addGemini(candidate.Content.Parts)
			}
		}
	}
	return got, func() { _, _ = client.Models.GenerateContent(ctx, "m", history, nil) }, nil
}

func (r *reading) addGemini(parts []*genai.Part) {
	for _, part := range parts {
		if !part.Thought {
			r.Text += part.Text
		}
		if c := part.FunctionCall; c != nil {
			args, _ := json.Marshal(c.Args)
			r.Calls = append(r.Calls, call{c.ID, c.Name, string(args)})
		}
	}
}

// canonical re-encodes arguments, for comparisons across a step that cannot keep their bytes.
func canonical(args string) string {
	if trimmed := strings.TrimSpace(args); trimmed == "" || trimmed == "null" {
		return "{}"
	}
	var v any
	if json.Unmarshal([]byte(args), &v) != nil {
		return args
	}
	text, _ := json.Marshal(v)
	return string(text)
}
